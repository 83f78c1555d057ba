import { Timer } from 'lucide-react';
import Link from 'next/link';
import { Switch as Radix } from 'radix-ui';
import { Badge } from '../../ui/badge.tsx';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { SelectField } from '../../ui/field.tsx';
import { useCanOperate } from '../api/session.ts';
import type { Switch } from '../api/trpc.ts';
import { ExpiryField, ReasonField, spanMs } from '../overrides/override-fields.tsx';
import { Ownership } from '../overrides/ownership.tsx';
import { useOverrides } from '../overrides/use-overrides.ts';
import { describeScope } from '../policies/scope.ts';

/** One flip acts at once. The button beside it does the same with an expiry and a reason. */
function SwitchRow({ item }: { item: Switch }) {
  const { name, active, override } = item;
  const { change, changeAtOnce, isPending } = useOverrides();
  const canFlip = useCanOperate() && item.mode !== 'off';
  const on = { type: 'switch', name, state: 'on' } as const;
  return (
    <li className="@container flex items-center gap-3 p-3">
      {canFlip && (
        <Radix.Root
          checked={active}
          aria-label={name}
          aria-busy={isPending}
          onCheckedChange={(isOn) => changeAtOnce(isOn ? { set: on } : { clear: on })}
          className="h-6 w-11 shrink-0 rounded-full bg-rule p-0.5 transition-colors aria-busy:opacity-60 aria-checked:bg-accent"
        >
          <Radix.Thumb className="block size-5 rounded-full bg-card shadow transition-transform data-[state=checked]:translate-x-5" />
        </Radix.Root>
      )}
      <div className="wrap-anywhere min-w-0 grow text-[13px]">
        <p className="flex flex-wrap items-center gap-x-2">
          <Link href={`/policies/degrade/${name}`} className="text-sm font-semibold hover:underline">
            {name}
          </Link>
          <Badge tone={active ? 'accent' : 'muted'}>{positionOf(item)}</Badge>
          <span className="text-xs text-muted">level {item.level}</span>
        </p>
        <p className="text-muted">
          {item.summary} for {describeScope(item)}
        </p>
        {override && <Ownership override={override} />}
      </div>
      {canFlip && (
        <DialogButton
          label={
            <>
              <Timer /> <span className="@max-xl:hidden">Expiry or reason</span>
            </>
          }
          name={`Set ${name} with an expiry or reason`}
          title={`Set ${name}`}
          description={`While on: ${item.summary.toLowerCase()} for ${describeScope(item)}.`}
          submitLabel="Set switch"
          onSubmit={({ state, for: span, reason }) =>
            change({ set: { ...on, state: state === 'off' ? 'off' : 'on' }, forMs: spanMs(span), reason })
          }
        >
          <SelectField
            name="state"
            label="Position"
            options={[
              ['on', 'On: the switch answers'],
              ['off', 'Held off: the service answers'],
            ]}
          />
          <ExpiryField />
          <ReasonField />
        </DialogButton>
      )}
    </li>
  );
}

function positionOf({ mode, state }: Switch): string {
  return mode === 'off' ? 'Policy is off' : { on: 'On', off: 'Held off', auto: 'Off' }[state];
}

export function SwitchList({ items }: { items: Switch[] }) {
  return (
    <ul className="card divide-y">
      {items.map((item) => (
        <SwitchRow key={item.name} item={item} />
      ))}
    </ul>
  );
}
