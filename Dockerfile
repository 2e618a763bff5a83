FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /duovar ./cmd/duovar && mkdir /data

FROM gcr.io/distroless/static:nonroot
COPY --from=build /duovar /usr/local/bin/duovar
COPY --from=build --chown=nonroot:nonroot /data /data
ENV DUOVAR_LISTEN=:7420 DUOVAR_DATA=/data
VOLUME /data
EXPOSE 7420
ENTRYPOINT ["duovar"]
CMD ["serve"]
