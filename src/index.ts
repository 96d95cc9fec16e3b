export type { ModelUsage } from './ai/meter.ts';
export type { AskOptions, AskResult, LocalModelOptions, ModelsOptions, RemoteModelOptions } from './ai/options.ts';
export { type Connector, connector } from './api/connector.ts';
export { type AppendOptions, Database, open, type RegisterOptions, type Source } from './api/database.ts';
export type { OpenOptions, QueryOptions } from './api/options.ts';
export type { ParameterValue, ParameterValues } from './api/parameters.ts';
export type { Progress } from './api/progress.ts';
export { type ColumnDescription, Query, type Row } from './api/query.ts';
export type { SyntaxTree } from './api/syntax-tree.ts';
export type { Fragment, SqlTag } from './api/template.ts';
export type { ClusterOptions } from './cluster/options.ts';
export { type ErrorCode, MorselError, type Span } from './errors.ts';
export type { FlightServer, ServeOptions } from './flight/options.ts';
export type { FunctionContext, FunctionOptions, TableFunctionOptions } from './functions/javascript/definition.ts';
export type { Phases, PlanProfile, Profile, StageProfile } from './profile/profile.ts';
export type { StreamFormat } from './sinks/stream-formats.ts';
export type {
  ConnectorDefinition,
  ConnectorFilter,
  ConnectorRequest,
  FilterValue,
} from './sources/connector/definition.ts';
export type { PipelineStatistics as PipelineProfile } from './vm/statistics.ts';
export type { Tier, TierSetting } from './vm/tiering.ts';
export type { Compilation, Spill, Timeline, WorkSpan } from './vm/timeline.ts';
export type { Warning } from './warnings.ts';
