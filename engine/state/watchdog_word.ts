/** In place of a command, followed by the lasting directory and the state. Apart, so that every start stays quick. */
export const WATCHDOG_WORD = "__restore-after-kill";
