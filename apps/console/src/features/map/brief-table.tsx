import { type Column, Table } from '../../ui/table.tsx';
import type { Stats } from '../api/trpc.ts';
import { statsColumns } from '../traffic/figures.tsx';

interface Row {
  name: string;
  stats: Stats;
}

interface Props {
  label: string;
  rows: Row[];
  onSelect: (service: string) => void;
}

/** Services with the figures that fit the side panel. A name selects its service on the map. */
export function BriefTable({ label, rows, onSelect }: Props) {
  const service: Column<Row> = {
    title: 'Service',
    cell: ({ name }) => (
      <button type="button" className="link text-left" onClick={() => onSelect(name)}>
        {name}
      </button>
    ),
  };
  const figures = statsColumns((row: Row) => row.stats).filter((column) => !column.wideOnly);
  return <Table label={label} columns={[service, ...figures]} rows={rows} rowKey={({ name }) => name} />;
}
