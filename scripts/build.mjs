import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { build, install, ROOT } from './workspace.mjs';

// This is also `prepare`, which a global install from a git URL runs with nothing installed.
if (!existsSync(join(ROOT, 'node_modules/.bin/turbo'))) install();
build();
