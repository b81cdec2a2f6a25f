import type { JSX } from "preact";
import { Page, Tabs } from "../parts/page.js";
import { Rebalancing } from "./rebalancing.js";
import { WhatIf } from "./what-if.js";

export function CapacityPage(): JSX.Element {
  return (
    <Page title="Capacity">
      <Tabs tabs={{ "What-if": <WhatIf />, Rebalance: <Rebalancing /> }} />
    </Page>
  );
}
