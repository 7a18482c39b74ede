// A loopback port for the server of each job.
import { getOrMake } from "../support/maps.ts";
import { Refusal } from "../support/refusal.ts";

/** Below the range from which systems give ports to clients, one of which could otherwise take it between two starts. */
const FIRST = 12_000, LAST = 32_000;
/** A server may use the three ports after its own. The fifth is held open, which keeps other runs of Sideeye away. */
const BLOCK = 5;
const MOST_TRIES = 200;

export class Ports {
  readonly #ofJob = new Map<number, number>();
  readonly #held: Deno.Listener[] = [];

  of(job: number): number {
    return getOrMake(this.#ofJob, job, () => this.#reserve());
  }

  close(): void {
    for (const listener of this.#held.splice(0)) listener.close();
  }

  #reserve(): number {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const port = FIRST + BLOCK * Math.floor(Math.random() * (LAST - FIRST) / BLOCK), listeners: Deno.Listener[] = [];
      try {
        while (listeners.length < BLOCK) {
          listeners.push(Deno.listen({ hostname: "127.0.0.1", port: port + listeners.length }));
        }
        this.#held.push(listeners.pop()!);
        return port;
      } catch (error) {
        if (!(error instanceof Deno.errors.AddrInUse)) throw error;
      } finally {
        for (const listener of listeners) listener.close();
      }
    }
    throw new Refusal(
      "environment",
      `Found no free port for the server between ${FIRST} and ${LAST} on 127.0.0.1`,
      "Stop some of the programs that listen there, or use fewer --jobs.",
    );
  }
}
