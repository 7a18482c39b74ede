/** Stands for a secret in whatever shadow mode stores or hands on, cases included. */
export const REDACTED = "[redacted]";
