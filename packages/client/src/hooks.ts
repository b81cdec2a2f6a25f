// Set-up and teardown. Tasks outlive the agent, so both halves of a hook are safe to repeat, and
// `tearDown` relies on nothing that `setUp` left in memory.
import { DroverError, isAbort, type Logger, messageOf } from "@drover/base";

export interface Hook<Subject> {
  readonly name: string;
  /** Trying again cannot cure an "invalid" error. */
  setUp(subject: Subject, signal: AbortSignal): Promise<void>;
  /** In place of `setUp`, for what runs already: brings back what ended with the last agent. It cannot fail. */
  resume?(subject: Subject): Promise<void>;
  /** Called even if `setUp` never was. */
  tearDown?(subject: Subject): Promise<void>;
}

/** In order, up to the first failure. */
export async function setUp<Subject>(
  hooks: readonly Hook<Subject>[],
  subject: Subject,
  signal: AbortSignal,
): Promise<void> {
  for (const hook of hooks) {
    signal.throwIfAborted();
    await hook.setUp(subject, signal).catch((cause: unknown) => {
      if (isAbort(cause, signal)) throw cause;
      const code = cause instanceof DroverError ? cause.code : "internal";
      throw new DroverError(code, `${hook.name}: ${messageOf(cause)}`, { cause });
    });
  }
}

/** In reverse order, past any failure. */
export async function tearDown<Subject>(
  hooks: readonly Hook<Subject>[],
  subject: Subject,
  log: Logger,
): Promise<void> {
  for (const hook of hooks.toReversed()) {
    await hook
      .tearDown?.(subject)
      .catch((err: unknown) => log.warn({ err, hook: hook.name }, "teardown failed"));
  }
}
