// One program under one model, as the engine sees it and as the reference does.
import { runToEnd } from "../../../engine/support/time_slicer.ts";
import { historyOf } from "../../../engine/faults/power/history.ts";
import { MODELS } from "../../../engine/faults/power/models.ts";
import { Ordering } from "../../../engine/faults/power/ordering.ts";
import { keptIn, sampleOf } from "../../../engine/faults/power/sample.ts";
import { StateCursor } from "../../../engine/faults/power/state_cursor.ts";
import { journalOfProgram } from "./journals.ts";
import { pictureOfTree } from "./pictures.ts";
import { referenceOf } from "./reference_rules.ts";
import { atomsUpTo } from "./reference_states.ts";

export class Subject {
  constructor(program, modelName) {
    this.program = program;
    this.model = MODELS[modelName];
    this.reference = referenceOf(program, modelName);
    this.journal = journalOfProgram(program);
    this.history = runToEnd(historyOf(this.journal, this.model.block, program.steps.at(-1)?.op === "exit"));
    this.ordering = runToEnd(Ordering.of(this.history.events, this.model));
    this.sample = sampleOf(this.ordering, Infinity);
    this.cursor = new StateCursor(this.history);
  }

  /** The reference's atoms that an engine's state lacks. Both number them alike. */
  lostIn(state) {
    const kept = keptIn(state, this.ordering);
    return new Set(atomsUpTo(this.reference, state.cut).filter(({ id }) => !kept[id]));
  }

  keptWithout(cut, lost) {
    return Uint8Array.from(this.reference.atoms, (atom) => +(atom.event < cut && !lost.has(atom)));
  }

  /** The first state that fails, judged on the engine's own trees. */
  firstFailing(fails, states = this.sample.states, ordering = this.ordering) {
    return states.find((state) => {
      this.cursor.moveTo(state, ordering);
      return fails(pictureOfTree(this.cursor.world), ordering.acksAt[state.cut]);
    });
  }
}

export const labelOf = (cut, lost) => `cut ${cut} without [${[...lost].map(({ id }) => id).sort()}]`;
