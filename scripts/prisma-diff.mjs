// Prints the SQL that would take a migrated database to prisma/schema.prisma: the next migration. Exits with 0 when
// there is none and 2 when there is. It only reads the database, and needs no native engine.
import { readFileSync } from 'node:fs';
import { PrismaPg } from '@prisma/adapter-pg';
import { bindMigrationAwareSqlAdapterFactory, ColumnTypeEnum } from '@prisma/driver-adapter-utils';
import * as bindings from '@prisma/schema-engine-wasm/schema_engine_bg';
import pg from 'pg';

const { CHAR, TEXT } = pg.types.builtins;

function fail(message) {
  console.error(message);
  process.exit(1);
}

async function loadEngine() {
  // Without this hook a panic in the engine never settles its promise.
  globalThis.PRISMA_WASM_PANIC_REGISTRY = { set_message: fail };
  const file = new URL('schema_engine_bg.wasm', import.meta.resolve('@prisma/schema-engine-wasm/schema_engine_bg'));
  const { exports } = new WebAssembly.Instance(await WebAssembly.compile(readFileSync(file)), {
    './schema_engine_bg.js': bindings,
  });
  bindings.__wbg_set_wasm(exports);
  exports.__wbindgen_start();
  return bindings.SchemaEngine;
}

/** The system catalog has columns of type "char". The adapter refuses them, so they pass through it as text. */
class CatalogPool extends pg.Pool {
  fieldsOf = new WeakMap();

  async query(...parts) {
    const result = await super.query(...parts);
    this.fieldsOf.set(result.rows, result.fields);
    const disguise = (field) => (field.dataTypeID === CHAR ? { ...field, dataTypeID: TEXT } : field);
    return { ...result, fields: result.fields.map(disguise) };
  }
}

/** Gives those columns their type back, which the engine insists on. */
class CatalogAdapter extends PrismaPg {
  async connect() {
    const connection = await super.connect();
    const read = connection.queryRaw.bind(connection);
    connection.queryRaw = async (query) => {
      const result = await read(query);
      const fields = connection.underlyingDriver().fieldsOf.get(result.rows);
      const restore = (type, column) => (fields[column].dataTypeID === CHAR ? ColumnTypeEnum.Character : type);
      return { ...result, columnTypes: result.columnTypes.map(restore) };
    };
    return connection;
  }
}

const [connectionString, schemaFile = new URL('../prisma/schema.prisma', import.meta.url)] = process.argv.slice(2);
if (!connectionString) fail('Usage: node scripts/prisma-diff.mjs DATABASE_URL [SCHEMA_FILE]');

const schema = { path: 'schema.prisma', content: readFileSync(schemaFile, 'utf8') };
const adapter = bindMigrationAwareSqlAdapterFactory(new CatalogAdapter(new CatalogPool({ connectionString })));
const engine = await (await loadEngine()).new({ datamodels: [[schema.path, schema.content]] }, () => {}, adapter);
const difference = await engine.diff({
  from: { tag: 'schemaDatasource', files: [schema], configDir: '.' },
  to: { tag: 'schemaDatamodel', files: [schema] },
  filters: { externalTables: [], externalEnums: [] },
  script: true,
  exitCode: true,
});
process.stdout.write(difference.stdout, () => process.exit(difference.exitCode));
