import { build, install } from './workspace.mjs';

install();
build();

// In this process, so that a signal from npm or the terminal reaches `up` itself.
process.argv.splice(2, 0, 'up', '--demo');
await import('../bin/ballast.js');
