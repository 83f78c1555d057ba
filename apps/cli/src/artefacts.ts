import { fileURLToPath } from 'node:url';
import type { ServerSettings } from '@ballast/console/server/settings';

// This file and the bundle lie at the same depth (src/, dist/), so these paths hold for both.
const pathOf = (relative: string) => fileURLToPath(new URL(`../../../${relative}`, import.meta.url));

export const CONSOLE_DIR = pathOf('apps/console');

/** Spelled out here, because the server's entry point would bring Next's global types into every package. */
interface ServerBundle {
  startServer(
    this: void,
    settings: ServerSettings,
  ): Promise<{
    url: string;
    hasAdmin(): Promise<boolean>;
    createSignInLink(): Promise<string>;
    close(): Promise<void>;
  }>;
}

/** The server is large, so only the commands that run it load it. */
export function loadServer(): Promise<ServerBundle> {
  return import(new URL('../../console/dist/server.mjs', import.meta.url).href);
}
