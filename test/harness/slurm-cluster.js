import { execFile, spawn } from "node:child_process";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { listen } from "./hub-server.js";
import { until } from "./studies.js";

const PATH = `${process.env.PATH}${delimiter}/usr/sbin`;
const installed = (program) => PATH.split(delimiter).some((folder) => existsSync(join(folder, program)));
const ownAddresses = await lookup(hostname(), { all: true }).catch(() => []);

/** The daemons check no credentials and bind to the address of this machine's name, so that has to be loopback. */
export const CAN_RUN_SLURM =
  ["slurmctld", "slurmd", "sbatch"].every(installed) &&
  ownAddresses.length > 0 &&
  ownAddresses.every(({ address }) => address.startsWith("127.") || address === "::1");

async function freePorts() {
  const servers = [await listen(), await listen()];
  const ports = servers.map(({ server }) => server.address().port);
  for (const { close } of servers) await close();
  return ports;
}

async function configuration(folder, maxArraySize) {
  const [controllerPort, nodePort] = await freePorts();
  const address = ownAddresses.find(({ family }) => family === 4).address;
  return `
ClusterName=test
SlurmctldHost=${hostname().split(".")[0]}(${address})
SlurmctldPort=${controllerPort}
SlurmdPort=${nodePort}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=${userInfo().username}
SlurmdUser=${userInfo().username}
AuthType=auth/none
CredType=cred/none
AuthInfo=cred_expire=5
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=${maxArraySize}
KillWait=2
StateSaveLocation=${folder}/state
SlurmdSpoolDir=${folder}/spool
SlurmctldPidFile=${folder}/slurmctld.pid
SlurmdPidFile=${folder}/slurmd.pid
SlurmctldLogFile=${folder}/slurmctld.log
SlurmdLogFile=${folder}/slurmd.log
NodeName=localhost NodeAddr=${address} CPUs=2
PartitionName=main Nodes=localhost Default=YES State=UP
PartitionName=closed Nodes=localhost State=DOWN
`;
}

/** Starts a one-node cluster on loopback. Commands reach it through `env`. Its partition `closed` starts no job. */
export async function startCluster(folder, { maxArraySize }) {
  const env = { SLURM_CONF: join(folder, "slurm.conf"), PATH };
  for (const name of ["state", "spool"]) mkdirSync(join(folder, name));
  writeFileSync(env.SLURM_CONF, await configuration(folder, maxArraySize));
  const options = { env: { ...process.env, ...env } };
  const run = async (program, ...args) => (await promisify(execFile)(program, args, options)).stdout.trim();
  const daemons = [
    spawn("slurmctld", ["-D"], { ...options, stdio: "ignore" }),
    spawn("slurmd", ["-D", "-N", "localhost"], { ...options, stdio: "ignore" }),
  ];
  const exits = daemons.map((daemon) => once(daemon, "exit"));
  const halt = () => Promise.all(daemons.map((daemon, index) => daemon.kill() && exits[index]));
  const drained = () => until(async () => (await run("squeue", "--noheader")) === "");

  try {
    await until(async () => {
      const dead = daemons.find(({ exitCode }) => exitCode !== null);
      if (dead) throw new Error(readFileSync(join(folder, `${dead.spawnfile}.log`), "utf8"));
      return (await run("sinfo", "--noheader", "--partition=main", "--format=%t").catch(() => "")) === "idle";
    });
  } catch (error) {
    await halt();
    throw error;
  }
  const cancelAll = () => run("scancel", `--user=${userInfo().username}`).then(drained);
  return { env, run, drained, cancelAll, stop: () => cancelAll().finally(halt) };
}
