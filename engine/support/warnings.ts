/** The warnings of one run, in order. */
export class Warnings {
  readonly #byTopic = new Map<string, string>();
  readonly #listener?: (warning: string) => void;

  constructor(listener?: (warning: string) => void) {
    this.#listener = listener;
  }

  get all(): string[] {
    return [...this.#byTopic.values()];
  }

  /** Only the first warning on a topic is kept. */
  readonly add = (warning: string, topic = warning): void => {
    if (this.#byTopic.has(topic)) return;
    this.#byTopic.set(topic, warning);
    this.#listener?.(warning);
  };
}
