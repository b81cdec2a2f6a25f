// Keeps the agents that tests start away from the machine's own Docker. Tests of that driver name their daemon.
process.env.DOCKER_HOST = "unix:///nonexistent/docker.sock";
