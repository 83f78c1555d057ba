import { Button } from './button.tsx';
import { useUrlParam } from './use-url-param.ts';

/** Pages through a newest-first list. The cursor is the address's `before`. */
export function OlderNewest({ nextCursor }: { nextCursor: string | number | undefined }) {
  const [before, setBefore] = useUrlParam('before');
  return (
    <div className="flex gap-2 empty:hidden">
      {before && <Button onClick={() => setBefore('')}>Newest</Button>}
      {nextCursor !== undefined && <Button onClick={() => setBefore(String(nextCursor))}>Older</Button>}
    </div>
  );
}
