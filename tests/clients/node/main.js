// Runs the steps of scenario.py with Snowflake's Node.js driver.
"use strict";

// The driver probes cloud metadata services as soon as it is loaded.
if (process.env.SNOWFLAKE_DISABLE_PLATFORM_DETECTION !== "true") {
  throw new Error("Run this through pytest, which turns the driver's probes off.");
}

const fs = require("node:fs");
const { promisify } = require("node:util");
const snowflake = require("snowflake-sdk");

async function connect(settings, credentials) {
  const connection = snowflake.createConnection({
    accessUrl: `https://${settings.host}:${settings.port}`,
    account: settings.account,
    username: settings.user,
    database: settings.database,
    schema: settings.schema,
    rowMode: "array",
    ...credentials,
  });
  await connection.connectAsync();
  return connection;
}

function start(connection, options) {
  let statement;
  const rows = new Promise((resolve, reject) => {
    const collected = [];
    const complete = (error, current, result) => {
      if (error) return reject(error);
      if (options.asyncExec) return resolve([]);
      collected.push(...result);
      if (current.hasNext?.()) return current.NextResult();
      resolve(collected);
    };
    statement = connection.execute({ ...options, complete });
  });
  return { statement, rows };
}

async function run(connection, step, awaitCancellable) {
  const { statement, rows } = start(connection, {
    sqlText: step.sql,
    binds: step.binds,
    asyncExec: step.kind === "async",
    parameters: step.kind === "multiple" ? { MULTI_STATEMENT_COUNT: 2 } : {},
  });
  if (step.kind === "async") {
    await rows;
    const finished = await connection.getResultsFromQueryId({ queryId: statement.getQueryId() });
    return finished.streamRows().toArray();
  }
  if (step.kind === "cancel") {
    const running = start(connection, { sqlText: awaitCancellable }).rows;
    await Promise.all([rows, running.then(() => promisify(statement.cancel.bind(statement))())]);
  }
  return rows;
}

async function main() {
  const scenario = JSON.parse(fs.readFileSync(0, "utf8"));
  const settings = scenario.connection;
  snowflake.configure({ ...settings.options, logLevel: "OFF" });
  let connection = await connect(settings, { password: settings.password });
  const close = () => promisify(connection.destroy.bind(connection))();
  const outcomes = [];
  for (const step of scenario.steps) {
    if (step.kind === "login") {
      await close();
      const keyPair = { authenticator: "SNOWFLAKE_JWT", privateKeyPath: settings.private_key_file };
      connection = await connect(settings, keyPair);
      outcomes.push({ rows: [] });
      continue;
    }
    try {
      const rows = await run(connection, step, scenario.await_cancellable);
      const asText = (value) => (value === null ? null : String(value.toJSON?.() ?? value));
      outcomes.push({ rows: rows.map((row) => Object.values(row).map(asText)) });
    } catch (error) {
      outcomes.push({ error: `${error.code}: ${error.message}` });
    }
  }
  await close();
  console.log(JSON.stringify(outcomes));
}

main();
