import { useState } from 'react';

/** Holds a live list's order while the pointer is over it, so that no button moves from under a click. */
export function useSteadyOrder<Item extends { key: string }>(items: Item[]) {
  const [heldRanks, setHeldRanks] = useState<Map<string, number>>();
  const rankOf = (item: Item) => heldRanks?.get(item.key) ?? Number.MAX_SAFE_INTEGER;
  return {
    ordered: items.toSorted((a, b) => rankOf(a) - rankOf(b)),
    holdProps: {
      onPointerEnter: () => setHeldRanks(new Map(items.map((item, index) => [item.key, index]))),
      onPointerLeave: () => setHeldRanks(undefined),
    },
  };
}
