import { TimeLeft } from '../../ui/time.tsx';

interface Props {
  override: { owner: string; reason?: string; expiresAt?: number };
}

/** Who set an override, why, and how long it has left. */
export function Ownership({ override: { owner, reason, expiresAt } }: Props) {
  return (
    <span className="wrap-anywhere text-muted">
      by {owner}
      {reason && <> · “{reason}”</>} · <TimeLeft until={expiresAt} />
    </span>
  );
}
