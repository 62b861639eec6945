/** Decides whether a failed call is made again, and when: exponential backoff with jitter. */
import type { NotifyError } from "./errors.js";

export interface Retries {
  /** Tries after the first. */
  count: number;
  firstPauseMs: number;
  /** A `Retry-After` that is longer ends the call. */
  longestPauseMs: number;
}

export interface Failure {
  error: NotifyError;
  retryAfter?: string | null;
}

export const DEFAULT_RETRIES: Retries = { count: 4, firstPauseMs: 500, longestPauseMs: 30_000 };

// 0 stands for no answer.
const PASSING_FAULTS = [0, 500, 502, 503, 504];
// The standard's fetch does not say why it failed, but Node's does. Elsewhere, a request that got
// no answer counts as one that may have arrived.
const NEVER_LEFT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

/** Milliseconds until the next try, or undefined to give up. */
export function pauseAfter(
  retries: Retries,
  tries: number,
  { error, retryAfter }: Failure,
  isRepeatable: boolean,
): number | undefined {
  const hadNoEffect = error.status === 429 || NEVER_LEFT.includes(systemCode(error.cause));
  const mayPass = PASSING_FAULTS.includes(error.status);
  if (tries > retries.count || !(hadNoEffect || (mayPass && isRepeatable))) return undefined;
  if (retryAfter && /^\d+$/.test(retryAfter)) {
    const asked = Number(retryAfter) * 1000;
    return asked <= retries.longestPauseMs ? asked : undefined;
  }
  const pause = Math.min(retries.firstPauseMs * 2 ** (tries - 1), retries.longestPauseMs);
  return (pause * (1 + Math.random())) / 2;
}

/** Such as ECONNREFUSED, from what Node's fetch threw. */
export function systemCode(thrown: unknown): string {
  return (thrown as { cause?: { code?: string } } | undefined)?.cause?.code ?? "";
}

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}
