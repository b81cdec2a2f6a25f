// CPU and memory over the time for which the page has been open. Agents keep no history of them.
import { systemClock } from "@drover/base";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { byteSize, megahertz } from "./format.js";

export const SAMPLE_MS = 2000;
/** A chart spans the first of these that holds all of its samples. */
const SPANS_MS = [10_000, 30_000];
const LONGEST_MS = 120_000;
const [WIDTH, HEIGHT] = [400, 100];

export interface Usage {
  readonly cpuMhz: number;
  readonly memoryBytes: number;
}

type Sample = Usage & { readonly atMs: number };

/** `reading` is what `used` came from. Each new one is a sample. */
export function UsageCharts({
  reading,
  used,
  limit,
  limitName,
}: {
  reading: unknown;
  used: Usage;
  limit: Usage;
  limitName: string;
}): JSX.Element {
  const [samples, setSamples] = useState<Sample[]>([]);
  useEffect(() => {
    const atMs = systemClock.monotonicMs();
    setSamples((earlier) => [...earlier.filter((one) => one.atMs > atMs - LONGEST_MS), { ...used, atMs }]);
  }, [reading]);
  const endMs = samples.at(-1)?.atMs ?? 0;
  const spanMs = SPANS_MS.find((ms) => ms >= endMs - (samples[0]?.atMs ?? 0)) ?? LONGEST_MS;
  const chart = (title: string, key: keyof Usage, show: (amount: number) => string): JSX.Element => {
    const top = 1.1 * Math.max(1, limit[key], ...samples.map((one) => one[key]));
    const y = (amount: number): number => HEIGHT * (1 - amount / top);
    const x = ({ atMs }: Sample): number => WIDTH * (1 - (endMs - atMs) / spanMs);
    const line = samples.map((one) => `${x(one).toFixed(1)},${y(one[key]).toFixed(1)}`).join(" ");
    const said = `${show(used[key])} of ${show(limit[key])} ${limitName}`;
    return (
      <figure class="chart">
        <figcaption>
          <strong>{title}</strong> {said}
        </figcaption>
        <svg
          viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`${title}: ${said}`}
        >
          <line x1={0} x2={WIDTH} y1={y(limit[key])} y2={y(limit[key])} />
          {samples[0] && <polygon points={`${x(samples[0])},${HEIGHT} ${line} ${WIDTH},${HEIGHT}`} />}
          <polyline points={line} />
        </svg>
        <div class="axis">
          <span>{spanMs / 1000} s ago</span>
          <span>now</span>
        </div>
      </figure>
    );
  };
  return (
    <div class="pair padded">
      {chart("CPU", "cpuMhz", megahertz)}
      {chart("Memory", "memoryBytes", byteSize)}
    </div>
  );
}
