export { listNamesIn, openPostgresStore, type PostgresStoreOptions, storeFor } from "./open.js";
