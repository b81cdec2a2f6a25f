import type { ServerMember } from "@drover/api";
import { parseAddress } from "@drover/base";
import type { Member } from "@drover/raft";

export function memberView(member: Member, isReachable: boolean): ServerMember {
  const { host, port } = parseAddress(member.raftAddress, 0);
  const rpc = parseAddress(member.rpcAddress, 0);
  return {
    Name: `${member.name}.${member.region}`,
    Addr: host,
    Port: port,
    Status: isReachable ? "alive" : "failed",
    Tags: {
      role: "nomad",
      id: member.id,
      region: member.region,
      dc: member.datacenter,
      rpc_addr: rpc.host,
      port: String(rpc.port),
      build: member.build,
      raft_vsn: "3",
      feature_level: String(member.featureLevel),
      ...(!member.voter && { nonvoter: "1" }),
    },
  };
}
