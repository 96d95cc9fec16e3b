"""The Ray job that keeps `morselvm worker` running on a cluster. It knows nothing of queries.

src/cluster/ray/job.ts submits it, and learns from its log where the workers listen.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time

import ray


@ray.remote(max_restarts=-1, max_concurrency=2)
class Worker:
    """Lives as long as its process does, so that Ray starts both again."""

    def start(self, config, limits):
        command = config.get("command") or (["morselvm"] if shutil.which("morselvm") else config["ownCommand"])
        if not shutil.which(command[0]):
            raise RuntimeError(f"This node has no {command[0]}. Install morselvm on it, or give cluster.command.")
        self.folder = tempfile.mkdtemp(prefix="morselvm-", dir=config.get("tempDirectory"))
        self.process = subprocess.Popen(
            [*command, "worker", "--host", ray.util.get_node_ip_address(), *limits, *config["arguments"]],
            env={**os.environ, "TMPDIR": self.folder},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        said = ""
        for line in self.process.stdout:
            if line.startswith("grpc"):
                return line.strip()
            said += line
        self.stop()
        raise RuntimeError(f"morselvm worker did not start: {said.strip()}")

    def watch(self):
        """Returns once the process has been idle for long enough to end by itself."""
        shutil.copyfileobj(self.process.stdout, sys.stderr)
        if self.stop() != 0:
            os._exit(1)

    def stop(self):
        self.process.stdin.close()
        status = self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
        return status


def place(config):
    """Gives each actor, with the limits of its process."""
    if "threads" in config and "workers" in config:
        options = {"num_cpus": config["threads"], "scheduling_strategy": "SPREAD"}
        return {Worker.options(**options).remote(): [] for _ in range(config["workers"])}
    nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    if not nodes:
        raise RuntimeError("No node has CPUs. Give both workers and threads, for an autoscaler to add some.")
    homes = [nodes[index % len(nodes)] for index in range(config.get("workers", len(nodes)))]
    actors = {}
    for node in homes:
        share = {name: int(node["Resources"][name] / homes.count(node)) for name in ("CPU", "memory")}
        # Only that node has this resource. A soft affinity would let Ray put the actor anywhere.
        actor = Worker.options(num_cpus=0, resources={f"node:{node['NodeManagerAddress']}": 0.001})
        actors[actor.remote()] = ["--threads", str(max(share["CPU"], 1)), "--memory-limit", f"{share['memory']}B"]
    return actors


def supervise(config, actors, urls, stopping):
    def start(actor):
        return actor.start.options(max_task_retries=-1).remote(config, actors[actor])

    pending = {start(actor): actor for actor in actors}
    has_started = False
    changed_at = time.monotonic()
    # Workers end the job once they are idle. With none left, nothing else would.
    while not stopping.is_set() and (urls or time.monotonic() - changed_at < config["lease"]):
        finished, _ = ray.wait(list(pending), timeout=0.2)
        if not finished:
            continue
        changed_at = time.monotonic()
        [done] = finished
        actor = pending.pop(done)
        if actor not in urls:
            urls[actor] = ray.get(done)
            pending[actor.watch.remote()] = actor
        else:
            try:
                return ray.get(done)
            except ray.exceptions.RayActorError:
                del urls[actor]
                pending[start(actor)] = actor
        has_started = has_started or len(urls) == len(actors)
        if has_started:
            print("morselvm-workers", json.dumps([urls[actor] for actor in actors if actor in urls]), flush=True)


def main():
    config = json.loads(bytes.fromhex(os.environ["MORSELVM_JOB"]))
    ray.init(log_to_driver=False)
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    urls = {}
    try:
        supervise(config, place(config), urls, stopping)
    except (RuntimeError, OSError) as error:
        print("morselvm-failure", json.dumps(str(getattr(error, "cause", error))), flush=True)
        sys.exit(1)
    finally:
        stops = [actor.stop.remote() for actor in urls]
        ray.wait(stops, num_returns=len(stops), timeout=2)


main()
