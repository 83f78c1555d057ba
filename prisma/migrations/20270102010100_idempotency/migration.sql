-- CreateTable
CREATE TABLE "IdempotencyKey" (
    "id" TEXT NOT NULL,
    "service" TEXT NOT NULL,
    "caller" TEXT NOT NULL,
    "tenant" TEXT,
    "key" TEXT NOT NULL,
    "run" TEXT NOT NULL,
    "runs" INTEGER NOT NULL DEFAULT 1,
    "origin" TEXT NOT NULL,
    "headPrint" TEXT NOT NULL,
    "bodyPrint" TEXT NOT NULL,
    "method" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "instance" TEXT NOT NULL,
    "keepMs" DOUBLE PRECISION NOT NULL,
    "startedAt" TIMESTAMPTZ(3) NOT NULL,
    "aliveUntil" TIMESTAMPTZ(3),
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,
    "status" INTEGER,
    "reply" BYTEA,

    CONSTRAINT "IdempotencyKey_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "IdempotencyKey_aliveUntil_idx" ON "IdempotencyKey"("aliveUntil");

-- CreateIndex
CREATE INDEX "IdempotencyKey_expiresAt_idx" ON "IdempotencyKey"("expiresAt");
