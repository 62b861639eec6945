// Effects that the provider and the component share.

import { useEffect, useLayoutEffect, useRef } from "react";

/** `useLayoutEffect`, without the warning that React 18 gives for it on a server. */
export const useBeforePaint = typeof document === "undefined" ? useEffect : useLayoutEffect;

/** A ref to the last committed value, so that an inline callback does not restart an effect. */
export function useLatest<Value>(value: Value): { readonly current: Value } {
  const latest = useRef(value);
  useBeforePaint(() => {
    latest.current = value;
  });
  return latest;
}
