// Node 20 cannot run TypeScript, so this bundles the benchmarks first. `--no-build` uses Ballast as it is built.
import { join } from 'node:path';
import { build, install, ROOT } from '../scripts/workspace.mjs';

if (!process.argv.includes('--no-build')) {
  install();
  build();
}
const esbuild = await import('esbuild');
const outfile = join(ROOT, 'bench/dist/main.mjs');
await esbuild.build({
  entryPoints: [join(ROOT, 'bench/main.ts')],
  outfile,
  bundle: true,
  platform: 'node',
  format: 'esm',
});
await import(outfile);
