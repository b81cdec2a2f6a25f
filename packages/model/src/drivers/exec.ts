import { block, type Infer, string, strings } from "../schema/index.js";

export const ExecConfig = block("config", { command: string().required(), args: strings() });
export type ExecConfig = Infer<typeof ExecConfig>;
