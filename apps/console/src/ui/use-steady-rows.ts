import { useEffect, useState } from 'react';

const POLL_MS = 1000;
const HOLD_MS = 4000;

/** New rows push a newest-first list down, so polling pauses while somebody aims at it. A resting pointer holds nothing. */
export function useSteadyRows() {
  const [heldAt, setHeldAt] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(() => setHeldAt(undefined), HOLD_MS);
    return () => clearTimeout(timer);
  }, [heldAt]);
  return {
    refetchInterval: heldAt === undefined ? POLL_MS : (false as const),
    holdProps: {
      onPointerMove: () => setHeldAt(Math.floor(Date.now() / POLL_MS)),
      onPointerLeave: () => setHeldAt(undefined),
    },
  };
}
