// Hides the machine's DMI data from the agents that tests start, so that none asks a real cloud's metadata service.
process.env.HOST_SYS = "/nonexistent";
for (const cloud of ["AWS", "AZURE", "DO", "GCE"]) delete process.env[`${cloud}_ENV_URL`];
