import * as z from 'zod';
import type { WorkerLease } from '../algorithms/snowflake.ts';
import { operation } from './work.ts';

export const LEASE_WORKER = operation<WorkerLease>()('ids.lease', z.object({ lastMs: z.number() }));
