// Docker can put a container only in a network of its own making, or in that of another container's first process.
// So a small container moves itself into the group's namespace, gives up all its rights, and sleeps. It is made of an
// empty image and the host's own programs, so it needs no registry. The task also takes its hostname and name files.
import { existsSync } from "node:fs";
import { Readable } from "node:stream";
import { DroverError } from "@drover/base";
import type { DockerConfig } from "@drover/model";
import type { NetworkNamespace, RunSpec } from "../driver.js";
import { ownLabels } from "./container/labels.js";
import { nameResolution } from "./container/network.js";
import { type ContainerRequest, createContainer } from "./engine/containers.js";
import { tolerate } from "./engine/engine.js";
import { followReports, frames } from "./engine/streams.js";
import { SharedWork } from "./shared-work.js";
import type { Site } from "./site.js";

const IMAGE = "drover-network:empty";
const EMPTY_TAR = Buffer.alloc(1024);
const SYSTEM_FOLDERS = ["/bin", "/sbin", "/lib", "/lib64", "/usr", "/nix", "/run/current-system"];
const PATH = "/usr/sbin:/usr/bin:/sbin:/bin:/run/current-system/sw/bin";
const READY = "entered";
const PATIENCE_MS = 60_000;

const COMMAND = [
  ["nsenter", "--net=/namespace"],
  ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--bounding-set=-all", "--inh-caps=-all"],
  ["sh", "-c", `echo ${READY}; exec sleep 2147483647`],
].flat();

export class NetworkHolders {
  readonly #site: Site;
  readonly #imports = new SharedWork<void>();

  constructor(site: Site) {
    this.#site = site;
  }

  /** Resolves with a container's ID once it is in the namespace. It bears the run's label, and goes with the run. */
  async start(
    spec: RunSpec,
    config: DockerConfig,
    namespace: NetworkNamespace,
    signal: AbortSignal,
  ): Promise<string> {
    const { engine } = this.#site;
    await this.#imports.join(IMAGE, signal, (wanted) => this.#import(wanted));
    const request = this.#requestFor(spec, config, namespace);
    const { Id: id } = await createContainer(engine, `drover-network-${spec.runId}`, request, signal);
    await engine.call(`POST /containers/${id}/start`, signal);
    return engine.within(PATIENCE_MS, signal, async (inTime) => {
      const query = { follow: true, stdout: true, stderr: true };
      let said = "";
      for await (const batch of frames(
        await engine.stream(`GET /containers/${id}/logs`, inTime, { query }),
      )) {
        said += batch.map(({ content }) => content.toString()).join("");
        if (said.split("\n").includes(READY)) return id;
      }
      throw new DroverError("unavailable", `Docker cannot enter the group's network: ${said.trim()}`);
    });
  }

  async #import(signal: AbortSignal): Promise<void> {
    const { engine } = this.#site;
    if (await engine.call<object>(`GET /images/${IMAGE}/json`, signal).catch(tolerate(404))) return;
    const request = { query: { fromSrc: "-", repo: IMAGE }, body: Readable.from([EMPTY_TAR]) };
    await followReports(await engine.stream("POST /images/create", signal, request));
  }

  #requestFor(spec: RunSpec, config: DockerConfig, namespace: NetworkNamespace): ContainerRequest {
    const hostname = config.hostname || namespace.hostname || spec.allocationId.slice(0, 8);
    const names = nameResolution(spec, config);
    const bind = (Source: string, Target = Source): object => ({
      Type: "bind",
      Source,
      Target,
      ReadOnly: true,
    });
    return {
      Image: IMAGE,
      Entrypoint: COMMAND,
      Env: [`PATH=${PATH}`],
      Hostname: hostname,
      // As a first process it would ignore any other, and hold up the daemon's shutdown.
      StopSignal: "SIGKILL",
      Labels: ownLabels(this.#site, spec, "network"),
      HostConfig: {
        ...names,
        ExtraHosts: [...names.ExtraHosts, ...(namespace.address ? [`${hostname}:${namespace.address}`] : [])],
        NetworkMode: "none",
        Mounts: [
          ...SYSTEM_FOLDERS.filter((folder) => existsSync(folder)).map((folder) => bind(folder)),
          bind(namespace.path, "/namespace"),
        ],
        ReadonlyRootfs: true,
        CapDrop: ["ALL"],
        CapAdd: ["SYS_ADMIN", "SETUID", "SETGID", "SETPCAP"],
        SecurityOpt: ["no-new-privileges", "label=disable"],
        UsernsMode: "host",
        Init: false,
        LogConfig: { Type: "json-file" },
      },
    };
  }
}
