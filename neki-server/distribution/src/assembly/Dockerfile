# From the repository's root: docker build -f neki-server/distribution/src/assembly/Dockerfile -t neki .
FROM maven:3.9-eclipse-temurin-21 AS build
WORKDIR /source
COPY . .
RUN mvn -B -ntp -Dquick -Dmaven.test.skip -Pdistribution -pl neki-server/distribution -am package \
    && mkdir /opt/neki \
    && tar -xzf neki-server/target/neki-*.tar.gz -C /opt/neki --strip-components=1

FROM eclipse-temurin:25-jre
RUN useradd --system --create-home --home-dir /var/lib/neki neki
COPY --from=build /opt/neki /opt/neki
ENV PATH=/opt/neki/bin:$PATH STATE_DIRECTORY=/var/lib/neki
USER neki
WORKDIR /var/lib/neki
EXPOSE 6432
ENTRYPOINT ["neki"]
CMD ["router", "--config", "/etc/neki/router.json"]
