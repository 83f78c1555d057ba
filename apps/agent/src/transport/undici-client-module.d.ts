/** The client alone: the package's index also loads fetch, caches and mocks, which cost an agent memory. */
declare module 'undici/lib/dispatcher/client.js' {
  export { Client as default } from 'undici';
}
