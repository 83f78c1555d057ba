import { type Lab, listens, START_LIMIT_MS } from '../lab/lab.ts';

/** The app behind the proxies: `body` from memory, and `/probe/` handed to the app on `probePort`. */
export async function startNginx(lab: Lab, body: string, probePort: number): Promise<number> {
  const port = await lab.port();
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  const config = `
daemon off;
master_process off;
pid ${lab.path('nginx.pid')};
error_log stderr;
events { worker_connections 4096; }
http {
  access_log off;
  keepalive_requests 1000000000;
  ${temporary.map((use) => `${use}_temp_path ${lab.path(use)};`).join('\n  ')}
  server {
    listen 127.0.0.1:${port} backlog=4096;
    location / { default_type text/plain; return 200 "${body}"; }
    location /probe/ { proxy_pass http://127.0.0.1:${probePort}; }
  }
}`;
  const nginx = lab.start('nginx', 'load', [lab.tools.nginx, '-e', 'stderr', '-c', lab.file('nginx.conf', config)]);
  await nginx.waitUntil(() => listens(port), START_LIMIT_MS);
  return port;
}
