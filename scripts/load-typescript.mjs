import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from './workspace.mjs';

/**
 * Node 20 cannot run TypeScript, so this bundles a file into a `dist` folder and imports that.
 * @param {string} entry
 * @param {string} outDir
 */
export async function loadTypeScript(entry, outDir) {
  const { build } = await import('esbuild');
  const outfile = join(ROOT, outDir, `${basename(entry, '.ts')}.mjs`);
  await build({
    entryPoints: [join(ROOT, entry)],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    banner: {
      js: "import { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);",
    },
  });
  return import(pathToFileURL(outfile).href);
}
