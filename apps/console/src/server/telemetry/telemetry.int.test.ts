import { OVERFLOW, reportSchema, type Series } from '@ballast/shared/protocol/report';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../db/database.ts';
import { prune } from '../db/prune.ts';
import { calls } from '../testing/agent.ts';
import { usePostgres } from '../testing/mesh.ts';
import { TrafficReader } from './reader.ts';
import { Recorder } from './recorder.ts';
import { cellKey } from './sheet.ts';
import { routesOf } from './sheets.ts';
import { bucketStart } from './tiers.ts';
import { trafficViews } from './traffic-view.ts';

const postgres = usePostgres();
const report = (series: Series[]) => reportSchema.parse({ series, circuits: [], ejected: [], shadows: [], events: [] });

async function open() {
  const db = await openDatabase(await postgres.create());
  onTestFinished(() => db.close());
  return db;
}

test('every tier gives the same count and rate from two servers, and all is pruned in time', async () => {
  const db = await open();
  // A bucket that began after the last report would have no row, and its time would not count.
  const startMs = bucketStart(Date.now(), 10_000) - 20_000;
  const recorders = ['a', 'b'].map((id) => new Recorder(db, id, startMs));
  for (let nowMs = startMs; nowMs < startMs + 20_000; nowMs += 1000) {
    for (const recorder of recorders) {
      recorder.record(report([calls('cart', 'catalog', { ok: 25 })]), nowMs);
      await recorder.save(nowMs);
    }
  }
  for (const recorder of recorders) await recorder.saveAll(startMs + 20_000);

  const edges = trafficViews(new TrafficReader(db));
  for (const minutes of [2, 15, 60, 24 * 60, 30 * 24 * 60]) {
    expect((await edges(minutes * 60_000)).edges).toMatchObject([{ calls: 1000, rate: expect.closeTo(50, 1) }]);
  }
  const steps = async () => (await db.prisma.traffic.groupBy({ by: 'stepMs' })).length;
  await prune(db, Date.now() + 3_600_000);
  expect(await steps()).toBe(3);
  await prune(db, Date.now() + 32 * 86_400_000);
  expect(await steps()).toBe(0);
});

test('routes past the limit share one cell, and no call is lost', async () => {
  const db = await open();
  const recorder = new Recorder(db, 'a', Date.now());
  const series = Array.from({ length: 1000 }, (_, id) => ({
    ...calls('cart', 'catalog', { ok: 1 }),
    route: `GET /${id}`,
  }));
  recorder.record(report(series), Date.now());
  await recorder.saveAll(Date.now());
  const { cells } = (await new TrafficReader(db).read(routesOf('catalog'), 60_000)).total;
  expect(cells.size).toBe(201);
  expect(cells.get(cellKey(OVERFLOW))?.counts).toEqual({ ok: 800 });
});
