# docker build .                    the standalone jar
# docker build --target connect .   a Kafka Connect worker with Walhouse's plugins and Debezium's

FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN mvn --batch-mode --quiet -DskipTests --projects standalone,debezium-plugin --also-make package
WORKDIR /plugins
RUN for zip in /src/*/target/*.zip; do jar xf "$zip"; done

FROM apache/kafka:4.3.1 AS connect
COPY --from=build /plugins /opt/walhouse/plugins
COPY packaging/worker.properties /opt/walhouse/
USER 1000
EXPOSE 8083
CMD ["/opt/kafka/bin/connect-distributed.sh", "/opt/walhouse/worker.properties"]

FROM eclipse-temurin:17-jre AS standalone
COPY --from=build /src/standalone/target/walhouse.jar /opt/walhouse/
COPY packaging/jvm.options /opt/walhouse/
COPY packaging/walhouse /opt/walhouse/bin/
WORKDIR /etc/walhouse
USER 10001
ENV HTTP_HOST=0.0.0.0 PATH=/opt/walhouse/bin:$PATH
EXPOSE 4000
ENTRYPOINT ["walhouse"]
CMD ["run"]
