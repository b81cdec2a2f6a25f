import { block, string } from "@drover/model";

export const ArtifactLimits = block("artifact", { HTTPMaxSize: string() });
