// Each cell state has a glyph of its own, and "broken" a hatching too, so that colour is never the only sign.
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f4f5f7; --line: #d0d5dc; --ink: #1b1f24; --quiet: #59626e; --focus: #0b57d0;
  --red: #b3141f; --stripe: #8c0d16; --green: #17693a; --yellow: #7d5700; --alarm: #b3141f;
  --old: #e4e7eb; --new: #c6defc; --new-ink: #0b4596; --between: #fcecb6; --holds: #d2efdb;
  --row: 26px; --head: 132px; --label: 300px;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171c; --panel: #1e232a; --line: #3a424d; --ink: #e6e9ed; --quiet: #a0a9b5; --focus: #9cc4ff;
    --red: #cf2e38; --stripe: #9c1821; --green: #7fd69c; --yellow: #f0c95c; --alarm: #ff9298;
    --old: #2e353e; --new: #1b3f6e; --new-ink: #b5d4ff; --between: #4a3c12; --holds: #1a3c28;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; }
main { max-width: 1400px; margin: auto; padding: 20px 24px 48px; }
h1 { margin: 0; font-size: 16px; font-weight: 400; overflow-wrap: anywhere; }
h2 { margin: 24px 0 8px; font-size: 16px; overflow-wrap: anywhere; }
code, kbd { font: 13px var(--mono); unicode-bidi: isolate; }
code { white-space: pre-wrap; }
kbd { padding: 0 4px; border: 1px solid var(--line); border-radius: 3px; }
:focus-visible { outline: 2px solid var(--focus); outline-offset: 1px; }
.verdict { display: inline-block; margin-right: 6px; padding: 2px 10px; border-radius: 4px; font-weight: 700; }
.verdict.red { background: var(--red); color: #fff; }
.verdict.green { background: var(--green); color: var(--page); }
.verdict.yellow { background: var(--yellow); color: var(--page); }
.lead { margin: 12px 0 10px; font-size: 21px; font-weight: 600; line-height: 1.3; overflow-wrap: anywhere; }
.quiet { color: var(--quiet); font-size: 13px; }
.alarm { color: var(--alarm); }
dl { display: grid; grid-template-columns: 96px minmax(0, 1fr); gap: 2px 12px; margin: 0; }
dt { grid-column: 1; color: var(--quiet); }
dd { grid-column: 2; margin: 0; overflow-wrap: anywhere; }
dd code { padding: 1px 4px; border-radius: 3px; background: var(--panel); }

.sheet { max-height: 320px; overflow: auto; }
table { border-collapse: collapse; font-size: 14px; }
th, td { padding: 4px 24px 4px 0; border-bottom: 1px solid var(--line); text-align: left; white-space: nowrap; }
th { font-weight: 400; }
#faults .sheet { max-height: none; }
#faults td:last-child { min-width: 240px; white-space: normal; overflow-wrap: anywhere; }
#faults .verdict { margin: 0; padding: 0 6px; font-size: 12px; }
#damage :is(tbody th, td:last-child) { min-width: 160px; white-space: normal; overflow-wrap: anywhere; }
thead th { position: sticky; top: 0; background: var(--page); color: var(--quiet); }

#controls, .finders, .legend { display: flex; flex-wrap: wrap; align-items: center; gap: 6px 10px; font-size: 14px; }
.finders { margin-left: auto; }
button, input { padding: 4px 10px; border: 1px solid var(--line); border-radius: 4px; color: inherit; font: inherit; }
button { background: var(--panel); cursor: pointer; }
input { width: 180px; background: var(--page); }
#point { width: 90px; }
.legend { margin: 8px 0; padding: 0; column-gap: 16px; list-style: none; font-size: 13px; }
.legend li { display: flex; align-items: center; gap: 6px; }
.legend .cell { width: var(--row); cursor: auto; }

#overview { position: relative; height: 16px; margin: 10px 0 0; background: var(--old); cursor: pointer; }
#overview div { position: absolute; top: 0; bottom: 0; min-width: 3px; }
#overview .lens { top: -4px; bottom: -4px; min-width: 8px; border: 2px solid var(--ink); border-radius: 3px; }
#folding { padding: 6px 12px; border-left: 3px solid var(--yellow); background: var(--panel); font-size: 14px; }
/* The script limits its height, so that it shares one screen with the controls and the panel. */
#grid { margin: 10px 0; overflow: auto; border: 1px solid var(--line); }
#extent { min-width: 100%; }
#viewport { position: sticky; top: 0; left: 0; max-width: 100%; max-height: 100%; overflow: clip; }
.row { display: flex; height: var(--row); }
.row > * { flex: none; }
.label {
  display: flex; align-items: center; gap: 8px; width: var(--label); padding: 0 8px; font-size: 13px;
  border-right: 1px solid var(--line); background: var(--page); cursor: default;
}
.label .name { flex: 1; overflow: hidden; white-space: pre; text-overflow: ellipsis; font-style: italic; }
/* The script cuts a long path. One that is still too wide loses its start, since its end tells more. */
.label .path { direction: rtl; text-align: left; font: 12px/2 var(--mono); }
.label small { color: var(--quiet); font-size: 11px; white-space: nowrap; }
.label.current, .point.current { background: var(--old); font-weight: 700; }
.head { height: var(--head); align-items: flex-end; border-bottom: 1px solid var(--line); }
.head .label { height: 100%; align-items: flex-end; justify-content: flex-end; color: var(--quiet); }
.point { position: relative; width: var(--column); font: 11px/20px var(--mono); text-align: center; cursor: pointer; }
.call {
  position: absolute; left: 100%; bottom: 20px; width: 150px; padding-left: 2px; overflow: hidden;
  transform: rotate(-42deg); transform-origin: 0 100%; border-bottom: 1px solid var(--line);
  font-weight: 400; line-height: 15px; text-align: left; white-space: pre; text-overflow: ellipsis; color: var(--quiet);
}
.current .call { color: var(--ink); font-weight: 700; border-color: var(--ink); }
.call b { color: var(--ink); }
.point { border-right: 1px solid var(--line); }
.cell {
  width: var(--column); height: var(--row); border: solid var(--page); border-width: 1px 1px 0 0; cursor: pointer;
  font: 13px/25px var(--mono); text-align: center; color: var(--quiet);
  print-color-adjust: exact; -webkit-print-color-adjust: exact;
}
.cell[aria-selected="true"] { outline: 2px solid var(--ink); outline-offset: -2px; box-shadow: inset 0 0 0 3px var(--page); }
.old { background: var(--old); }
.new { background: var(--new); color: var(--new-ink); }
.between { background: var(--between); color: var(--yellow); }
.holds { background: var(--holds); color: var(--green); }
.printed { background: var(--new); color: var(--new-ink); }
.broken { background: repeating-linear-gradient(135deg, var(--red) 0 4px, var(--stripe) 4px 8px); color: #fff; }
.struck { background: var(--page); box-shadow: inset 0 0 0 2px var(--alarm); color: var(--alarm); }
.unharmed { background: var(--panel); }
.cell.old::before, .cell.new::before, .cell.between::before { font-size: 17px; line-height: 22px; }
.cell.old::before { content: "○"; }
.cell.new::before { content: "●"; }
.cell.between::before { content: "◐"; }
.cell.absent::before { content: "·"; }
.cell.broken::before { content: "✕"; font-size: 15px; font-weight: 700; }
.cell.struck::before { content: "!"; font-size: 15px; font-weight: 700; }
.cell.holds::before { content: "✓"; }
.cell.unjudged::before { content: "?"; }
.cell.unprinted::before { content: "–"; }
.cell.printed::before { content: "▶"; }
.cell.folded::before { content: "⋯"; }
.folded:not(.broken, .struck) { background: repeating-linear-gradient(90deg, var(--old) 0 2px, var(--page) 2px 5px); }
#detail {
  min-height: 118px; padding: 10px 12px; border: 1px solid var(--line); background: var(--panel); font-size: 14px;
}
#detail p { margin: 0 0 4px; font-weight: 600; overflow-wrap: anywhere; }
#detail dl { grid-template-columns: max-content minmax(0, 1fr); }

@media (max-width: 900px) { :root { --label: 200px; } }
@media (max-width: 600px) {
  :root { --label: 144px; }
  main { padding: 12px; }
  .lead { font-size: 18px; }
  dl { grid-template-columns: 76px minmax(0, 1fr); column-gap: 8px; font-size: 14px; }
  .finders { margin-left: 0; }
  #filter { width: 150px; }
  #detail dl { display: block; }
  #detail dt { float: left; margin-right: 8px; }
  #damage .sheet { max-height: none; }
  #damage thead { display: none; }
  #damage :is(table, tbody, tr, th, td) { display: block; }
  #damage tr { padding: 4px 0; border-bottom: 1px solid var(--line); }
  #damage :is(th, td) { padding: 0; border: 0; white-space: normal; }
  #damage td::before { content: attr(data-heading) ": "; color: var(--quiet); }
  #damage td:empty { display: none; }
  #faults tr { display: grid; grid-template-columns: 76px 76px 52px 44px 1fr; border-bottom: 1px solid var(--line); }
  #faults table { width: 100%; }
  #faults :is(th, td) { padding-right: 0; border: 0; white-space: normal; }
  #faults td:last-child { min-width: 0; }
  #faults td:nth-child(6) { grid-column: 1 / -1; padding-top: 0; }
  #faults td[colspan] { grid-column: 2 / -1; }
  #faults th:nth-child(6), #faults td:nth-child(6):empty { display: none; }
}
@media (forced-colors: active) { #overview :is(.broken, .struck) { forced-color-adjust: none; } }
`;
