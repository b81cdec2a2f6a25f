# An image of drover, for servers and the command line. Beside the archive that "npm pack" makes:
#
#   docker build --build-arg BASE=node:22-slim -f deploy/Dockerfile -t drover .
#
# The base needs a POSIX shell, and Node 20.19 or later on its PATH.
ARG BASE=node:22-slim

FROM ${BASE} AS unpacked
ARG ARCHIVE=drover-*.tgz
# ADD would blend several archives into one build.
COPY ${ARCHIVE} /archives/
RUN set -- /archives/* && [ $# = 1 ] || { echo "Name one archive with --build-arg ARCHIVE=FILE." >&2; exit 1; }
ADD ${ARCHIVE} /unpacked/

FROM ${BASE}
COPY --from=unpacked /unpacked/package /opt/drover/current
RUN mkdir -p /usr/local/bin /etc/drover.d /var/lib/drover \
    && ln -s /opt/drover/current/bin/drover.cjs /usr/local/bin/drover \
    && drover version

VOLUME /var/lib/drover
EXPOSE 4646 4647 4648
STOPSIGNAL SIGINT
ENTRYPOINT ["/usr/local/bin/drover"]
CMD ["agent", "-config=/etc/drover.d", "-data-dir=/var/lib/drover"]
