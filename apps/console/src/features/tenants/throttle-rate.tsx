import { parseRate } from '@ballast/shared/time/rate';
import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { TextField } from '../../ui/field.tsx';
import { formatCount } from '../../ui/format.ts';
import { Meter } from '../../ui/meter.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Loaded } from '../api/loaded.tsx';
import { type Outputs, useTRPC } from '../api/trpc.ts';

const PREVIEW_POLL_MS = 3000;
const ADVICE = 'Give a rate above zero with a unit, such as 10/s or 600/min.';

const COLUMNS: Column<Outputs['tenants']['preview']['services'][number]>[] = [
  { title: 'Service', cell: ({ service }) => service },
  { title: 'Calls', alignEnd: true, cell: ({ offered }) => formatCount(offered) },
  { title: 'Refused', alignEnd: true, cell: ({ refused }) => formatCount(refused) },
  {
    title: 'Share',
    alignEnd: true,
    cell: (each) => <Meter share={each.refused / (each.offered || 1)} tone="refused" />,
  },
];

/** The rate's field, and below it what that rate would have done. */
export function ThrottleRate({ tenant, initial }: { tenant: string; initial: string }) {
  const [text, setText] = useState(initial);
  const rate = text.trim();
  const isValid = parseRate(rate) !== undefined;
  const options = { enabled: isValid, refetchInterval: PREVIEW_POLL_MS };
  const preview = useQuery(useTRPC().tenants.preview.queryOptions({ tenant, rate }, options));
  return (
    <>
      <TextField
        name="rate"
        label="Rate"
        value={text}
        onChange={(event) => setText(event.target.value)}
        errors={isValid ? [] : [ADVICE]}
      />
      {isValid && (
        <Loaded query={preview}>
          {({ services }) => (
            <div aria-busy={preview.isPlaceholderData} className="flex flex-col gap-1 text-[13px] aria-busy:opacity-50">
              <p className="font-medium">What {rate} would have refused in the last five minutes</p>
              <div className="max-h-72 overflow-y-auto">
                <Table
                  label="Preview"
                  columns={COLUMNS}
                  rows={services}
                  rowKey={({ service }) => service}
                  empty="Nothing: no call from this tenant was seen."
                />
              </div>
              {services.length > 1 && (
                <p className="text-xs text-muted">
                  A call refused at one service never reaches those behind it, so they will refuse fewer.
                </p>
              )}
            </div>
          )}
        </Loaded>
      )}
    </>
  );
}
