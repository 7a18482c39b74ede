// The commands of one job, each in a sandbox of its own.
import type { Case } from "../../report/cases/schema.ts";
import { jsonText } from "../../support/atomic_write.ts";
import { parseJson } from "../../support/fallible.ts";
import { isWithin } from "../../support/paths.ts";
import { PROBE_WORD } from "../../support/probe_word.ts";
import type { SandboxResult } from "../sandbox/plan.ts";
import { OWN_DIRECTORY } from "../sandbox/start_script.ts";
import { randomHex } from "../store/event.ts";
import type { Receipt } from "../store/receipt.ts";
import { argvOf, type Settings } from "../store/settings.ts";
import { Overlay } from "./overlay.ts";
import type { Job, Step } from "./job.ts";
import { type Probe, type ProbeRequest, probeSchema, type Trying } from "./probe_protocol.ts";
import { Stop } from "./stop.ts";

const REQUEST = `${OWN_DIRECTORY}/request`, EXCHANGE = `${OWN_DIRECTORY}/exchange`;

export interface Probing extends Trying, Partial<Pick<ProbeRequest, "usesConfig" | "saved">> {
  /** Whether to keep a crashed state on which the check fails, or to have the check judge the one that was kept. */
  crash?: "keep" | "judge";
}

export class StepRunner {
  readonly proofs: Receipt["sandbox"]["proofs"] = [];
  readonly #exchange: string;
  #overlay?: Promise<Overlay>;

  constructor(readonly job: Job, readonly settings: Settings, readonly saved: Case) {
    this.#exchange = this.directory("exchange");
  }

  /** A new, empty one, which ends with the job. */
  directory(purpose: string): string {
    const path = `${this.job.directory}/${purpose}-${randomHex(8)}`;
    Deno.mkdirSync(path);
    return path;
  }

  /** Gives a copy what it needs of the checkout and no commit has. Every step does so first. */
  async prepare(copy: string): Promise<Overlay> {
    const { job: { top, card }, settings, saved } = this;
    const overlay = await (this.#overlay ??= Overlay.of({
      top,
      saved,
      subject: card.basis.subject,
      hasBuild: settings["repair.build"] !== null,
      givenMounts: settings["repair.mounts"].filter((path) => path !== top && isWithin(path, top)),
      newDirectory: (purpose) => this.directory(purpose),
    }));
    await overlay.applyTo(copy);
    return overlay;
  }

  /** Throws a Stop unless the command exits 0; `failure` is its outcome. */
  async run(
    what: string,
    copy: string,
    failure: Stop["outcome"],
    { mounts = [], ...step }: Pick<Step, "argv"> & Partial<Step>,
  ): Promise<SandboxResult> {
    const overlay = await this.prepare(copy);
    const result = await this.job.sandbox({
      ...step,
      cwd: this.job.top,
      // A fresh copy has no bytecode, and a define that protects the checkout stops a Python that writes some.
      env: { PATH: overlay.installation.searchPath.join(":"), PYTHONDONTWRITEBYTECODE: "1", ...step.env },
      mounts: [...overlay.mountsFor(copy), ...mounts],
    });
    const { ending, code, stdout, stderrTail, proof } = result, output = `${stdout.slice(-4096)}\n${stderrTail}`;
    this.proofs.push({ step: what, proof });
    if (ending === "cancelled") throw new Stop("cancelled", `It was cancelled during the ${what}`);
    if (ending === "timed-out") throw new Stop("timed-out", `The ${what} ran out of time`, output);
    if (code !== 0) throw new Stop(failure, `The ${what} exited with status ${code}`, output);
    return result;
  }

  /** Returns whether the project has a build. */
  async build(what: string, copy: string, failure: Stop["outcome"]): Promise<boolean> {
    const build = this.settings["repair.build"];
    await this.prepare(copy);
    if (build) await this.run(what, copy, failure, { argv: argvOf(build) });
    return build !== null;
  }

  async probe(what: string, copy: string, failure: Stop["outcome"], probing: Probing): Promise<Probe> {
    const { crash, ...asked } = probing;
    const directory = this.directory("request"), crashPath = `${EXCHANGE}/crash.json`;
    const request: ProbeRequest = {
      saved: this.saved,
      top: this.job.top,
      ...asked,
      keepCrashAt: crash === "keep" ? crashPath : undefined,
      crashFrom: crash === "judge" ? crashPath : undefined,
    };
    Deno.writeTextFileSync(`${directory}/request.json`, jsonText(request));
    const { stdout, stderrTail } = await this.run(what, copy, failure, {
      argv: ["sideeye", PROBE_WORD, `${REQUEST}/request.json`],
      mounts: [
        { host: directory, inside: REQUEST },
        ...crash ? [{ host: this.#exchange, inside: EXCHANGE, isWritable: crash === "keep" }] : [],
      ],
    });
    const probe = probeSchema.safeParse(parseJson(stdout)).data;
    if (probe) return probe;
    throw new Stop(failure, `The ${what} gave no report that can be read`, stderrTail);
  }
}
