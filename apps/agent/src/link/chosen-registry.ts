import { join } from 'node:path';
import { ConsulRegistry } from '@ballast/registry/consul/consul-registry';
import { consulSettings } from '@ballast/registry/consul/settings';
import type { Registry } from '@ballast/registry/registry';
import { type RegistryChoice, registryChoice } from '@ballast/shared/protocol/link';
import type { AgentConfig } from '../config.ts';
import type { Log } from '../log.ts';
import { EmbeddedRegistry } from './embedded-registry.ts';
import type { Link } from './link.ts';
import { StoredFile } from './stored-file.ts';

/** The registry that the server has named, remembered on disk for a start with the server away. */
export class ChosenRegistry {
  private current: { choice: RegistryChoice; registry: Registry } | undefined;
  private readonly file: StoredFile<RegistryChoice>;

  constructor(
    private readonly config: AgentConfig,
    private readonly log: Log,
    private readonly link: () => Link,
    private readonly onChange: (registry: Registry) => void,
  ) {
    this.file = new StoredFile(join(config.dataDir, 'registry.json'), registryChoice, log);
  }

  get type(): RegistryChoice['type'] | undefined {
    return this.current?.choice.type;
  }

  get problem(): string | undefined {
    return this.current?.registry.problem;
  }

  load(): void {
    const stored = this.file.read();
    if (stored) this.use(stored);
  }

  choose(choice: RegistryChoice): void {
    this.file.save(choice);
    this.use(choice);
  }

  /** With no word from the server, calls go out by the local Consul. */
  fallBack(): void {
    if (!this.current) this.use({ type: 'own' });
  }

  async close(): Promise<void> {
    this.current?.registry.close();
    await this.file.flush();
  }

  private use(choice: RegistryChoice): void {
    const earlier = this.current;
    if (JSON.stringify(choice) === JSON.stringify(earlier?.choice)) return;
    earlier?.registry.close();
    this.current = { choice, registry: this.open(choice) };
    this.onChange(this.current.registry);
  }

  private open(choice: RegistryChoice): Registry {
    if (choice.type === 'embedded') return new EmbeddedRegistry(this.link());
    const settings =
      choice.type === 'own'
        ? this.config.consul
        : consulSettings({ CONSUL_HTTP_ADDR: choice.address, CONSUL_HTTP_TOKEN: choice.token });
    return new ConsulRegistry(settings, this.log, this.config.app?.port);
  }
}
