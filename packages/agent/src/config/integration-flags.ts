// The flags `-consul-*` and `-vault-*`. Each is named after its setting in that block.

const TEXTS = {
  consul: `address auth token ca-file cert-file key-file grpc-address grpc-ca-file server-service-name
    client-service-name server-http-check-name server-serf-check-name server-rpc-check-name client-http-check-name
    server-failures-before-warning server-failures-before-critical client-failures-before-warning
    client-failures-before-critical`,
  vault: "address token namespace create-from-role ca-file ca-path cert-file key-file tls-server-name",
};

const SWITCHES = {
  consul:
    "allow-unauthenticated auto-advertise checks-use-advertise client-auto-join server-auto-join ssl verify-ssl",
  vault: "allow-unauthenticated enabled tls-skip-verify",
};

export type IntegrationFlag = `${keyof typeof TEXTS}-${string}`;

function namesIn(table: typeof TEXTS): IntegrationFlag[] {
  return Object.entries(table).flatMap(([block, names]) =>
    names.split(/\s+/).map((name) => `${block}-${name}` as IntegrationFlag),
  );
}

export const INTEGRATION_FLAGS = { texts: namesIn(TEXTS), switches: namesIn(SWITCHES) };

export function settingOf(flag: IntegrationFlag): string {
  return flag.replace("-", ".").replaceAll("-", "_");
}
