-- AlterTable
ALTER TABLE "Token" ADD COLUMN     "sagas" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "topics" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- CreateTable
CREATE TABLE "Lane" (
    "name" TEXT NOT NULL,
    "epoch" INTEGER NOT NULL DEFAULT 0,
    "heldUntil" TIMESTAMPTZ(3),
    "isPaused" BOOLEAN NOT NULL DEFAULT false,
    "published" BIGINT NOT NULL DEFAULT 0,
    "delivered" BIGINT NOT NULL DEFAULT 0,
    "discarded" BIGINT NOT NULL DEFAULT 0,

    CONSTRAINT "Lane_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Delivery" (
    "id" TEXT NOT NULL,
    "seq" BIGSERIAL NOT NULL,
    "lane" TEXT NOT NULL,
    "caller" TEXT NOT NULL,
    "tenant" TEXT,
    "detail" TEXT NOT NULL,
    "body" BYTEA NOT NULL,
    "orderingKey" TEXT,
    "notBeforeMs" DOUBLE PRECISION NOT NULL,
    "dueAtMs" DOUBLE PRECISION,
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "error" TEXT,
    "cause" TEXT,
    "changedAtMs" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Delivery_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Receipt" (
    "key" TEXT NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "id" BIGINT NOT NULL,
    "expiresAtMs" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Receipt_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "Saga" (
    "id" BIGINT NOT NULL,
    "name" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "caller" TEXT NOT NULL,
    "tenant" TEXT,
    "key" TEXT,
    "context" TEXT NOT NULL,
    "definition" TEXT NOT NULL,
    "progress" TEXT NOT NULL,
    "startedAtMs" DOUBLE PRECISION NOT NULL,
    "changedAtMs" DOUBLE PRECISION NOT NULL,
    "expiresAtMs" DOUBLE PRECISION,

    CONSTRAINT "Saga_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Operation" (
    "id" BIGINT NOT NULL,
    "caller" TEXT NOT NULL,
    "tenant" TEXT,
    "service" TEXT NOT NULL,
    "method" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "state" TEXT NOT NULL DEFAULT 'pending',
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "error" TEXT,
    "status" INTEGER,
    "headers" TEXT,
    "body" BYTEA,
    "isTooLong" BOOLEAN NOT NULL DEFAULT false,
    "acceptedAtMs" DOUBLE PRECISION NOT NULL,
    "expiresAtMs" DOUBLE PRECISION,

    CONSTRAINT "Operation_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "Delivery_lane_dueAtMs_seq_idx" ON "Delivery"("lane", "dueAtMs", "seq");

-- CreateIndex
CREATE INDEX "Delivery_orderingKey_lane_seq_idx" ON "Delivery"("orderingKey", "lane", "seq");

-- CreateIndex
CREATE INDEX "Delivery_cause_lane_idx" ON "Delivery"("cause", "lane");

-- CreateIndex
CREATE INDEX "Receipt_expiresAtMs_idx" ON "Receipt"("expiresAtMs");

-- CreateIndex
CREATE INDEX "Saga_state_name_idx" ON "Saga"("state", "name");

-- CreateIndex
CREATE INDEX "Saga_expiresAtMs_idx" ON "Saga"("expiresAtMs");

-- CreateIndex
CREATE INDEX "Operation_expiresAtMs_idx" ON "Operation"("expiresAtMs");
