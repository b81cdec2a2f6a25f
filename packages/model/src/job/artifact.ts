import { block, type Infer, string } from "../schema/index.js";

export const Artifact = block("artifact", { GetterSource: string().required().hcl("source") });
export type Artifact = Infer<typeof Artifact>;
