import { LEASE_MS } from '@ballast/shared/algorithms/snowflake';
import { LEASE_WORKER } from '@ballast/shared/protocol/ids';
import type { Database } from '../../db/database.ts';
import { Refused, type Requests } from '../../gateway/requests.ts';
import { AGENT_WORKERS, leaseWorker } from './leases.ts';

export function handleIdRequests(requests: Requests, db: Database): void {
  requests.handle(LEASE_WORKER, async ({ lastMs }, { service, run }) => {
    const lease = await leaseWorker(db, `agent ${service} ${run}`, AGENT_WORKERS, lastMs);
    if (lease) return lease;
    const detail = `${AGENT_WORKERS} other agents have made IDs in the last ${LEASE_MS / 60_000} minutes, and hold every worker number.`;
    throw new Refused(503, 'no-worker', detail);
  });
}
