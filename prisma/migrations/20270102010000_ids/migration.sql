-- CreateTable
CREATE TABLE "IdWorker" (
    "worker" INTEGER NOT NULL,
    "holder" TEXT NOT NULL DEFAULT '',
    "fromMs" DOUBLE PRECISION NOT NULL DEFAULT 0,
    "untilMs" DOUBLE PRECISION NOT NULL DEFAULT 0,

    CONSTRAINT "IdWorker_pkey" PRIMARY KEY ("worker")
);

INSERT INTO "IdWorker" ("worker") SELECT generate_series(0, 1023);
