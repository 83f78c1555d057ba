import { clsx } from 'clsx';
import { type ReactNode, useState } from 'react';
import { Button } from './button.tsx';

const ROWS_PER_STEP = 100;

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** Figures and buttons line up on the right. */
  alignEnd?: boolean;
  /** Left out at phone width. */
  wideOnly?: boolean;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  rowKey: (row: Row) => string | number;
  empty?: string;
}

export function Table<Row>({ label, columns, rows, rowKey, empty = 'None.' }: Props<Row>) {
  const [shownCount, setShownCount] = useState(ROWS_PER_STEP);
  if (rows.length === 0) return <p className="card px-3 py-4 text-muted">{empty}</p>;

  const cellClass = ({ alignEnd, wideOnly }: Column<Row>) =>
    clsx('px-3 py-2', alignEnd ? 'whitespace-nowrap text-right' : 'text-left', wideOnly && 'max-md:hidden');
  return (
    // Focusable, so that the keyboard can scroll a wide table.
    <div role="group" aria-label={label} tabIndex={0} className="card relative overflow-x-auto">
      <table aria-label={label} className="w-full">
        <thead>
          <tr className="text-xs text-muted">
            {columns.map((column) => (
              <th key={column.title} scope="col" className={clsx(cellClass(column), 'font-medium')}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shownCount).map((row) => (
            <tr key={rowKey(row)} className="border-t hover:bg-page/60">
              {columns.map((column) => (
                <td key={column.title} className={cellClass(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > shownCount && (
        <Button className="m-3" onClick={() => setShownCount(shownCount + ROWS_PER_STEP)}>
          Show more of {rows.length}
        </Button>
      )}
    </div>
  );
}
