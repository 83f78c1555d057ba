import { tally } from '@ballast/shared/protocol/outcome';
import type { Report } from '@ballast/shared/protocol/report';
import { cellKey, type PackedCell } from '../../telemetry/sheet.ts';
import type { SheetName } from '../../telemetry/sheets.ts';

/** `calls`, `refused`, `failed` and `busyMs` by tenant and service. */
export const TENANTS: SheetName = { name: 'tenants', limit: 4000, keepsHeaviest: true };
/** `calls` and `withTenant` by side, caller and service, from the agents whose apps are called with tenants. */
export const TENANT_EDGES: SheetName = { name: 'tenant-edges', limit: 10_000 };

export function countTenants(report: Report, add: (sheet: SheetName, cell: PackedCell) => void): void {
  for (const { tenant, service, calls, refused, failed, busyMs } of report.tenants) {
    add(TENANTS, [cellKey(tenant, service), { calls, refused, failed, busyMs: Math.round(busyMs) }, []]);
  }
  if (!report.series.some(({ side, withTenant }) => side === 'serving' && withTenant)) return;
  for (const { side, caller, service, outcomes, withTenant = 0 } of report.series) {
    add(TENANT_EDGES, [cellKey(side, caller, service), { calls: tally(outcomes).calls, withTenant }, []]);
  }
}
