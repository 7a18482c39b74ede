import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Badge, More } from "../../client/components.tsx";
import { amount, moment } from "../../../support/words.ts";
import type { ListedLog } from "../protocol.ts";
import { PLATFORM_NAMES } from "./parts.tsx";
import type { Place } from "./view.ts";

const STEP = 100;

export function LogList(
  { logs, current, open }: { logs: ListedLog[]; current?: string; open(place: Place): void },
): VNode {
  const [filter, setFilter] = useState(""), [count, setCount] = useState(STEP);
  const matching = inFamilies(logs).filter(({ name, summary }) =>
    `${name} ${summary?.title ?? ""}`.toLowerCase().includes(filter.toLowerCase())
  );
  return (
    <>
      {(logs.length > 8 || filter) && (
        <input
          type="search"
          aria-label="Filter sessions"
          placeholder="Filter sessions"
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
      )}
      <ul>
        {matching.slice(0, count).map(({ id, name, modified, parent, summary, error }) => (
          <li key={id} class={parent && "child"}>
            <button
              type="button"
              class="choice"
              title={name}
              aria-current={id === current}
              onClick={() =>
                open({ log: id, transcript: 0 })}
            >
              <b class="clip">{summary?.title ?? name}</b>
              <span class="quiet clip">
                {parent ? "Child · " : summary && `${PLATFORM_NAMES[summary.platform]} · `}
                {moment(modified)}
              </span>
              {error && (
                <span>
                  <Badge tone="unsure">unreadable</Badge>
                </span>
              )}
              {!!summary?.pendingEvents && (
                <span>
                  <Badge tone="bad">{amount(summary.pendingEvents, "pending event")}</Badge>
                </span>
              )}
            </button>
          </li>
        ))}
      </ul>
      <More shown={count} total={matching.length} noun="sessions" onMore={() => setCount(count + STEP)} />
    </>
  );
}

/** Each child follows its parent. */
function inFamilies(logs: ListedLog[]): ListedLog[] {
  const children = Map.groupBy(logs, ({ parent }) => parent), ordered = new Set<ListedLog>();
  function add(log: ListedLog): void {
    if (ordered.has(log)) return;
    ordered.add(log);
    children.get(log.id)?.forEach(add);
  }
  [...children.get(undefined) ?? [], ...logs].forEach(add);
  return [...ordered];
}
